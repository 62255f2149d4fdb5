// Longer than any value that Beacon keeps, and short enough that the hook can always be started.
const MAX_WORD = 1100;
const MAX_ARGUMENTS = 30000;

/** @param {any} pi */
export default function (pi) {
  // Pi overwrites its command line, which a restore needs.
  const words = JSON.stringify(process.argv.slice(2).map((word) => word.slice(0, MAX_WORD)));
  hook.variables = { BEACON_AGENT_ARGUMENTS: words.length < MAX_ARGUMENTS ? words : "" };

  for (const name of EVENTS) {
    quietly(() => pi.on(name, tell));
  }

  /** @param {any} event @param {any} ctx */
  function tell(event, ctx) {
    quietly(() => {
      // A context goes stale when the conversation changes, so the latest is used.
      if (ctx.hasUI) hook.onOrder = (order) => carryOut(order, ctx);
    });
    send(() => describe(event, ctx));
  }

  /** @param {Order} order @param {any} ctx */
  function carryOut({ session, prompt }, ctx) {
    if (ctx.sessionManager.getSessionId() !== session) throw new Error("another conversation");
    if (prompt === null) ctx.abort();
    else pi.sendUserMessage(prompt, { deliverAs: "followUp" });
  }

  /**
   * Some events hold the whole conversation, so only these fields are passed on.
   * @param {any} event @param {any} ctx
   */
  function describe(event, ctx) {
    const { type, reason, prompt, kind, title, toolCallId, toolName, args, aborted } = event;
    const { stopReason, errorMessage } = event.messages?.at(-1) ?? {};
    const sessions = ctx.sessionManager;
    return {
      event: { type, reason, prompt, kind, title, toolCallId, toolName, args, aborted },
      last: { stopReason, errorMessage },
      ctx: { session: sessions.getSessionId(), file: sessions.getSessionFile(), cwd: ctx.cwd, mode: ctx.mode, size: ctx.model?.contextWindow },
    };
  }
}
