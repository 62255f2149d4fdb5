// The list of agents.

import { make } from "./dom.js";

/** @import {Inbox, Row} from "./server.js" */

/**
 * @param {Row} row
 * @returns {HTMLElement}
 */
export function stateLine(row) {
  const marks = row.marks.flatMap((mark) => [" · ", make("span", "strong", mark)]);
  return make("p", "faint", make("span", row.state, row.state_word), ` · ${row.agent}`, ...marks);
}

/**
 * @param {Row} row
 * @returns {HTMLElement}
 */
function item(row) {
  const dot = make("span", row.state, "● ");
  dot.role = "img";
  dot.ariaLabel = "unread";
  const name = make("span", "strong", row.is_unread ? dot : "", row.label);
  const top = make("span", "top", name, make("span", "faint", row.age));
  const link = make("a", "card", top, stateLine(row), make("p", "clipped", row.about));
  link.href = `#${new URLSearchParams({ agent: row.id })}`;
  return make("li", "", link);
}

/**
 * Moves only what is out of place, so that the focus and a screen reader's position stay.
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} children
 */
export function arrange(parent, children) {
  const wanted = new Set(/** @type {Element[]} */ (children));
  [...parent.children].filter((child) => !wanted.has(child)).forEach((child) => child.remove());
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) {
      next = child.nextElementSibling;
    } else {
      parent.insertBefore(child, next);
    }
  }
}

/**
 * @param {HTMLElement} main
 * @returns {(inbox: Inbox) => void}
 */
export function openInbox(main) {
  const [summary, groups] = [make("p", "faint"), make("div", "")];
  main.replaceChildren(make("h1", "", "Beacon"), summary, groups);
  /** @type {WeakMap<Row, HTMLElement>} */
  const items = new WeakMap();
  /** @type {Map<string, [HTMLElement, HTMLElement]>} */
  const sections = new Map();
  return ({ rows, summary: counts }) => {
    summary.textContent = rows.length === 0 ? "No agents yet." : counts || "All quiet";
    const headings = [...new Set(rows.map((row) => row.heading))];
    const parts = headings.flatMap((heading) => {
      const section = sections.get(heading) ?? [make("h2", "", heading), make("ul", "")];
      sections.set(heading, section);
      const own = rows.filter((row) => row.heading === heading);
      own.filter((row) => !items.has(row)).forEach((row) => items.set(row, item(row)));
      arrange(section[1], own.flatMap((row) => items.get(row) ?? []));
      return section;
    });
    arrange(groups, parts);
  };
}
