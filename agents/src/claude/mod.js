// Written by `beacon install`. It takes Beacon's prompts and stops from beacon-hook, and tells it
// what the conversation costs. It does nothing where that program is absent.

/**
 * @typedef {{ order: string, session: string, prompt: string | null, until: number }} Order
 * @typedef {{ cost?: { usd: number }, rateLimits?: unknown[] }} Usage
 * @typedef {{
 *   process: {
 *     run(argv: string[], init?: { stdin: string }): Promise<unknown>,
 *     spawn(request: { argv: string[] }): AsyncIterable<{ stream: string, text: string }>,
 *   },
 *   session: { id(): Promise<string>, usage(): Promise<Usage> },
 *   prompt: { submit(prompt: { text: string, asUser: boolean }): Promise<{ drop?: string }> },
 *   turn: { abort(turn: { turnId: string }): Promise<unknown> },
 * }} Api
 * @typedef {{ isInteractive?: boolean, turnId?: string, agentId?: string }} Fired
 * @typedef {($: Api, event: Fired, next: (event: Fired) => unknown) => Promise<unknown>} Handler
 */

const HOOK = ["/bin/sh", "-c", "@COMMAND@", "beacon-hook"];

let turnId = "";
// What the conversation had cost when that was last told, in millionths of a dollar.
let told = { session: "", cost: 0 };

/** The person's own shell command is no turn, and only a key stops it. @param {Api} $ */
async function stop($) {
  if (!turnId) throw new Error("no turn");
  await $.turn.abort({ turnId });
}

/** After the person's Esc, it drops such prompts until one is typed. @param {Api} $ @param {string} text */
async function submit($, text) {
  const { drop } = await $.prompt.submit({ text, asUser: true });
  if (drop) throw new Error(drop);
}

/** @param {Api} $ @param {Order} order */
async function obey($, order) {
  try {
    if (Date.now() > order.until) return;
    if (order.session !== (await $.session.id())) throw new Error("another conversation");
    if (order.prompt === null) await stop($);
    else await submit($, order.prompt);
  } catch {
    await $.process.run([...HOOK, "--refuse", order.order]);
  }
}

/** @param {Api} $ */
async function listen($) {
  let rest = "";
  for await (const chunk of $.process.spawn({ argv: [...HOOK, "--listen"] })) {
    if (chunk.stream !== "stdout") continue;
    const lines = (rest + chunk.text).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) obey($, JSON.parse(line)).catch(() => {});
  }
}

/** @param {Api} $ */
async function measure($) {
  const session = await $.session.id();
  const usage = await $.session.usage();
  const cost = Math.round((usage.cost?.usd ?? 0) * 1e6);
  // A conversation that is resumed brings the cost that it already had.
  const spentMicroUsd = session === told.session ? Math.max(cost - told.cost, 0) : 0;
  told = { session, cost };
  if (spentMicroUsd === 0) return;
  const stdin = JSON.stringify({ session, spentMicroUsd, rateLimits: usage.rateLimits });
  await $.process.run([...HOOK, "usage"], { stdin });
}

/** @param {(name: string, handler: Handler) => void} on */
export function register(on) {
  on("session.start", async ($, event, next) => {
    if (event.isInteractive) listen($).catch(() => {});
    await measure($).catch(() => {});
    return next(event);
  });
  on("turn.start", async ($, event, next) => {
    if (!event.agentId) turnId = event.turnId ?? "";
    await measure($).catch(() => {});
    return next(event);
  });
  on("turn.complete", async ($, event, next) => {
    if (!event.agentId && event.turnId === turnId) turnId = "";
    await measure($).catch(() => {});
    return next(event);
  });
  on("session.measure", async ($, event, next) => {
    measure($).catch(() => {});
    return next(event);
  });
}
