// Builds elements. Text only ever becomes a text node, so nothing that an agent wrote is markup.

const NOTICE_MS = 6000;
let noticeTimer = 0;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  element.className = classes;
  element.append(...children);
  return element;
}

/**
 * A button that takes no second tap while its work goes on, and says why if that fails.
 * @param {string} label
 * @param {() => Promise<unknown>} work
 * @param {string} [classes]
 * @returns {HTMLButtonElement}
 */
export function button(label, work, classes = "") {
  const element = make("button", classes, label);
  element.addEventListener("click", async () => {
    element.disabled = true;
    await work().catch(tellFailure);
    element.disabled = false;
  });
  return element;
}

/**
 * @param {string} label
 * @param {number} rows
 * @returns {HTMLTextAreaElement}
 */
export function field(label, rows) {
  const element = make("textarea", "");
  element.placeholder = label;
  element.ariaLabel = label;
  element.rows = rows;
  return element;
}

/** @param {string} sentence */
export function tell(sentence) {
  const notice = document.getElementById("notice");
  notice?.replaceChildren(sentence);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice?.replaceChildren(), NOTICE_MS);
}

/** @param {Error} error */
export function tellFailure({ message }) {
  tell(`${message.charAt(0).toUpperCase()}${message.slice(1)}.`);
}

/**
 * @param {string} patch
 * @returns {HTMLPreElement}
 */
export function diff(patch) {
  /** @type {Record<string, string>} */
  const styles = { "+": "added", "-": "removed", "@": "hunk" };
  const lines = make("pre", "");
  for (const line of patch.split("\n")) {
    lines.append(make("span", styles[line.charAt(0)] ?? "", `${line}\n`));
  }
  return lines;
}
