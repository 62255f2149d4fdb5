const ROUTE_POLL_MS = 250;

/**
 * The agent, the model and the variant that the person has chosen. No call gives them, so they are
 * read from the last row of the box, which reads such as `Plan · Model Provider · high`.
 * @param {any} api
 */
async function choice(api) {
  /** @type {string[]} */
  const rows = new TextDecoder().decode(api.renderer.currentRenderBuffer.getRealCharBytes(true)).split("\n");
  const row = rows[rows.findLastIndex((row) => row.trimStart().startsWith("╹")) - 1];
  const [mode, shownModel, variant] = row.replace("┃", "").trim().split(/ {3,}/)[0].split(" · ");
  /** @type {{ name: string }[]} */
  const agents = (await api.client.app.agents()).data;
  const named = agents.filter(({ name }) => name.toLowerCase() === mode.replace(/ auto$/, "").toLowerCase());
  /** @type {{ id: string, name: string, models: Record<string, { name: string }> }[]} */
  const providers = api.state.provider;
  const models = providers.flatMap((provider) =>
    Object.entries(provider.models)
      .filter(([, model]) => `${model.name} ${provider.name}` === shownModel)
      .map(([modelID]) => ({ providerID: provider.id, modelID })),
  );
  if (named.length !== 1 || models.length !== 1) throw new Error("the choice is unclear");
  return { agent: named[0].name, model: models[0], variant };
}

/** @param {any} api @param {Order} order */
async function carryOut(api, { session: sessionID, prompt }) {
  if (api.route.current.params?.sessionID !== sessionID) throw new Error("another conversation");
  if (prompt === null) return api.client.session.abort({ sessionID });
  const request = { sessionID, ...(await choice(api)), parts: [{ type: "text", text: prompt }] };
  // A call that breaks off may have arrived, so only an answer counts as a refusal.
  const result = await api.client.session.promptAsync(request).catch(() => ({}));
  if (result.error && result.response) throw new Error("refused");
}

/** A tool's output is large, and is sent again with each change, so only its start and end are told. */
const running = new Set();

/** @param {any} part */
function tellTool({ id, sessionID: session, tool, state }) {
  if (state.status === "running" && !running.has(id)) {
    running.add(id);
    const { command, filePath, url, pattern } = state.input;
    send(() => ({ type: "tool", session, tool, input: { command, filePath, url: url ?? pattern } }));
  } else if (state.status !== "running" && running.delete(id)) {
    send(() => ({ type: "tool", session }));
  }
}

export default {
  id: "beacon",
  /** @param {any} api */
  tui: async (api) =>
    quietly(() => {
      // Nothing announces which conversation the pane shows.
      let told = "";
      const tellRoute = () =>
        quietly(() => {
          const id = api.route.current.params?.sessionID;
          const { parentID, title, directory } = api.state.session.get(id) ?? {};
          const info = { id, parentID, title, directory };
          const route = JSON.stringify([hook.events.startedAt, info]);
          if (route !== told) send(() => ({ type: "route", properties: { info } }));
          told = route;
        });
      const timer = setInterval(tellRoute, ROUTE_POLL_MS);
      timer.unref?.();
      api.lifecycle.onDispose(() => clearInterval(timer));
      for (const name of EVENTS) {
        api.event.on(name, (/** @type {any} */ event) => {
          if (event.properties?.part?.type === "tool") quietly(() => tellTool(event.properties.part));
          else send(() => event);
        });
      }
      hook.onOrder = (order) => carryOut(api, order);
      hook.onAnswer = (answer) => api.client[answer.answers ? "question" : "permission"].reply(answer);
    }),
};
