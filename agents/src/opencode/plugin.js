const ROUTE_POLL_MS = 250;

export default {
  id: "beacon",
  tui: async (api) =>
    quietly(() => {
      // Nothing announces which conversation the pane shows.
      let told;
      const tellRoute = () =>
        quietly(() => {
          const id = api.route.current.params?.sessionID;
          const { parentID, title, directory } = api.state.session.get(id) ?? {};
          const info = { id, parentID, title, directory };
          const route = JSON.stringify([hook.startedAt, info]);
          if (route !== told) send(() => ({ type: "route", properties: { info } }));
          told = route;
        });
      const timer = setInterval(tellRoute, ROUTE_POLL_MS);
      timer.unref?.();
      api.lifecycle.onDispose(() => clearInterval(timer));
      for (const name of EVENTS) {
        api.event.on(name, (event) => {
          // A tool's output is large, and is sent again with each change.
          if (event.properties?.part?.type !== "tool") send(() => event);
        });
      }
      hook.onAnswer = (answer) => api.client[answer.answers ? "question" : "permission"].reply(answer);
    }),
};
