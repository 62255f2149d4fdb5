// What an agent has made: its answer, its check's output and its diff.

import { diff, make } from "./dom.js";
import { look } from "./server.js";

/** @import {Line} from "./server.js" */

/**
 * @param {Line} line
 * @returns {HTMLElement}
 */
function answerLine({ margin, is_row, runs }) {
  const words = make("span", "", ...runs.map(([text, styles]) => make("span", styles, text)));
  return make("div", is_row ? "line table-row" : "line", make("span", "margin", margin), words);
}

/**
 * @param {string} session
 * @returns {Promise<HTMLElement>}
 */
export async function answerCard(session) {
  const { lines = [] } = await look("answer", session);
  const card = make("section", "card answer", make("h2", "", "Answer"));
  lines.forEach((line) => card.append(answerLine(line)));
  card.append(lines.length === 0 ? "It gave no text that Beacon can read." : "");
  return card;
}

/**
 * Its content is made afresh each time that it is opened.
 * @param {string} title
 * @param {() => Promise<(HTMLElement | string)[]>} load
 * @returns {HTMLDetailsElement}
 */
function folded(title, load) {
  const content = make("div", "");
  const details = make("details", "", make("summary", "", title), content);
  details.addEventListener("toggle", async () => {
    content.replaceChildren(details.open ? "Loading…" : "");
    if (details.open) {
      content.replaceChildren(...(await load().catch((/** @type {Error} */ error) => [error.message])));
    }
  });
  return details;
}

/**
 * @param {string} patch
 * @returns {HTMLElement}
 */
function file(patch) {
  const [header = "", ...hunks] = patch.split(/^(?=@@ )/m);
  const name = /^(?:\+\+\+ b\/|rename to )(.*)$/m.exec(header) ?? /^--- a\/(.*)$/m.exec(header) ?? /^diff --git (.*)$/m.exec(header);
  return folded(name?.[1] ?? "The rest", async () => [diff(hunks.join("") || header)]);
}

/**
 * @param {() => string} session
 * @returns {{check: HTMLDetailsElement, changes: HTMLDetailsElement}}
 */
export function workCards(session) {
  const check = folded("Check output", async () => [make("pre", "", (await look("check", session())).text ?? "")]);
  const changes = folded("Diff", async () => {
    const { text = "" } = await look("diff", session());
    return text === "" ? ["It has changed nothing."] : text.split(/^(?=diff --git )/m).map(file);
  });
  check.className = "card";
  changes.className = "card";
  return { check, changes };
}
