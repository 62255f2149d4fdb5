// Written by `beacon install`. It hands events to beacon-hook, and does nothing where that is absent.
import { spawn } from "node:child_process";

const COMMAND = $COMMAND;
const EVENTS = $EVENTS;
const MAX_WAITING_BYTES = 8 << 20;
const RESTART_MS = 5000;
// One hook serves the process, also when the agent loads this file again.
const hook = (globalThis[Symbol.for("beacon-hook")] ??= { startedAt: 0 });

function quietly(act) {
  try {
    act()?.catch?.(() => {});
  } catch {}
}

function start() {
  hook.startedAt = Date.now();
  const env = { ...process.env, ...hook.variables };
  const child = spawn("/bin/sh", ["-c", COMMAND], { env, stdio: ["pipe", "pipe", "ignore"] });
  for (const part of [child, child.stdin, child.stdout]) {
    part.on("error", () => {});
    part.unref?.();
  }
  child.on("exit", () => (hook.child = undefined));
  let rest = "";
  child.stdout.setEncoding("utf8").on("data", (text) => {
    const lines = (rest + text).split("\n");
    rest = lines.pop();
    for (const line of lines) quietly(() => hook.onAnswer(JSON.parse(line)));
  });
  hook.child = child;
}

function send(describe) {
  quietly(() => {
    if (!hook.child && Math.abs(Date.now() - hook.startedAt) > RESTART_MS) start();
    const input = hook.child.stdin;
    if (input.writableLength > MAX_WAITING_BYTES) return;
    input.write(JSON.stringify({ time: Date.now(), ...describe() }) + "\n");
  });
}

