// Chooses the screen by the address, and keeps the connection up.

import { openAgent } from "./agent.js";
import { button, field, make, tellFailure } from "./dom.js";
import { openInbox } from "./inbox.js";
import { follow, isPaired, pair } from "./server.js";

/** @import {Inbox} from "./server.js" */

const RETRY_MS = 1000;

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const offline = /** @type {HTMLElement} */ (document.getElementById("offline"));
/** @type {Inbox | null} */
let inbox = null;
/** @type {(inbox: Inbox) => void} */
let show = () => {};
/** @type {AbortController | null} */
let connection = null;

/** @param {string} code */
async function pairAndOpen(code) {
  await pair(code);
  open();
}

/** A page on the home screen may not share the browser's token, and cannot be given a link. */
function openPairing() {
  const link = field("The link that it prints", 2);
  const how = make("p", "", "Run ", make("code", "", "beacon web pair"), " at your desk, and scan the code or paste its link here.");
  const go = button("Pair", () => pairAndOpen(link.value.trim().split("pair=").pop() ?? ""), "primary");
  main.replaceChildren(make("h1", "", "This device is not paired"), how, link, make("div", "buttons", go));
}

function open() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const [code, agent] = [wanted.get("pair"), wanted.get("agent")];
  if (code !== null) {
    history.replaceState(null, "", location.pathname);
    pairAndOpen(code).catch(tellFailure);
  }
  if (!isPaired()) {
    inbox = null;
    offline.replaceChildren();
    return openPairing();
  }
  show = agent === null ? openInbox(main) : openAgent(main, agent);
  if (inbox !== null) {
    show(inbox);
  }
  const heading = main.querySelector("h1");
  heading?.setAttribute("tabindex", "-1");
  heading?.focus();
  if (connection === null) {
    connect();
  }
}

/** @param {Inbox} latest */
function take(latest) {
  inbox = latest;
  offline.replaceChildren();
  show(latest);
}

async function connect() {
  while (isPaired()) {
    connection = new AbortController();
    await follow(connection, take).catch(() => {});
    connection.abort();
    if (isPaired()) {
      offline.textContent ||= "Cut off from Beacon, and reconnecting. What you see may be old.";
      await new Promise((done) => setTimeout(done, RETRY_MS));
    }
  }
  connection = null;
  open();
}

addEventListener("hashchange", open);
addEventListener("storage", ({ key }) => key === "token" && open());
// After a sleep, the old connection may be dead with no sign of it.
addEventListener("offline", () => connection?.abort());
document.addEventListener("visibilitychange", () => document.hidden || connection?.abort());
open();
