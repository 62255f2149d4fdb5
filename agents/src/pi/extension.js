export default function (pi) {
  for (const name of EVENTS) {
    quietly(() => pi.on(name, (event, ctx) => send(() => describe(event, ctx))));
  }

  // Some events hold the whole conversation, so only these fields are passed on.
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
