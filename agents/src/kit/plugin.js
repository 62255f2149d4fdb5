// Written by `beacon install`. It hands events to beacon-hook and takes Beacon's prompts and stops
// from it, and does nothing where that program is absent.
import { spawn } from "node:child_process";

/**
 * @typedef {{ order: string, session: string, prompt: string | null, until: number }} Order
 * @typedef {{ startedAt: number, child?: import("node:child_process").ChildProcess }} Helper
 * @typedef {{
 *   events: Helper,
 *   orders: Helper,
 *   variables?: Record<string, string>,
 *   onAnswer?: (answer: any) => unknown,
 *   onOrder?: (order: Order) => unknown,
 * }} Hook
 */

const COMMAND = "@COMMAND@";
const EVENTS = ["@EVENTS@"];
const MAX_WAITING_BYTES = 8 << 20;
const RESTART_MS = 5000;
// One hook serves the process, also when the agent loads this file again.
const shared = /** @type {Record<symbol, Hook>} */ (/** @type {unknown} */ (globalThis));
const hook = (shared[Symbol.for("beacon-hook 2")] ??= { events: { startedAt: 0 }, orders: { startedAt: 0 } });

/** @param {() => unknown} act */
function quietly(act) {
  try {
    Promise.resolve(act()).catch(() => {});
  } catch {
    // Nothing of Beacon's may disturb the agent.
  }
}

/** @param {string[]} words @param {(line: any) => unknown} [onLine] */
function run(words, onLine) {
  const env = { ...process.env, ...hook.variables };
  const child = spawn("/bin/sh", ["-c", COMMAND, "beacon-hook", ...words], { env, stdio: ["pipe", "pipe", "ignore"] });
  for (const part of /** @type {any[]} */ ([child, child.stdin, child.stdout])) {
    part.on("error", () => {});
    part.unref?.();
  }
  let rest = "";
  child.stdout.setEncoding("utf8").on("data", (text) => {
    const lines = (rest + text).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) quietly(() => onLine?.(JSON.parse(line)));
  });
  return child;
}

/** @param {Helper} helper @param {string[]} words @param {(line: any) => unknown} onLine */
function keepRunning(helper, words, onLine) {
  if (helper.child || Math.abs(Date.now() - helper.startedAt) <= RESTART_MS) return;
  helper.startedAt = Date.now();
  helper.child = run(words, onLine).on("exit", () => (helper.child = undefined));
}

/** `hook.onOrder` throws if it has done nothing, and Beacon then uses keys. @param {Order} order */
async function obey(order) {
  try {
    if (Date.now() <= order.until) await hook.onOrder?.(order);
  } catch {
    run(["--refuse", order.order]);
  }
}

/** @param {() => object} describe */
function send(describe) {
  quietly(() => {
    keepRunning(hook.events, [], (answer) => hook.onAnswer?.(answer));
    const input = hook.events.child?.stdin;
    if (!input || input.writableLength > MAX_WAITING_BYTES) return;
    input.write(JSON.stringify({ time: Date.now(), ...describe() }) + "\n");
  });
  quietly(() => hook.onOrder && keepRunning(hook.orders, ["--listen"], obey));
}
