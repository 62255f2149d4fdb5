// One request, whole. Its buttons carry its id, so they can answer no other.

import { button, diff, field, make, tell } from "./dom.js";
import { act } from "./server.js";

/** @import {Question, Request} from "./server.js" */

/**
 * @param {Question} question
 * @param {string} group
 * @returns {{element: HTMLElement, choice: () => {labels: string[], text: string}}}
 */
function ask(question, group) {
  const words = field("Or your own words", 1);
  const options = question.options.map(([label, shown]) => {
    const input = make("input", "");
    input.type = question.takes_several ? "checkbox" : "radio";
    input.name = group;
    input.addEventListener("change", () => (words.value = ""));
    words.addEventListener("input", () => (input.checked = false));
    return { label, input, element: make("label", "", input, shown) };
  });
  const element = make("fieldset", "", make("legend", "", question.text), ...options.map((it) => it.element), words);
  const choice = () => ({ labels: options.filter((it) => it.input.checked).map((it) => it.label), text: words.value });
  return { element, choice };
}

/**
 * @param {Request} request
 * @returns {HTMLElement[]}
 */
function controls({ id: request, kind, questions, takes_words }) {
  if (kind === "question") {
    const asked = questions.map((question, index) => ask(question, `${request} ${index}`));
    const choose = () => act({ is: "choose", request, choices: asked.map((it) => it.choice()) }).then(tell);
    return [...asked.map((it) => it.element), make("div", "buttons", button("Answer", choose, "primary"))];
  }
  const reason = field(kind === "plan" ? "What to change, if you deny it" : "Why, if you deny it", 1);
  reason.hidden = !takes_words;
  const deny = button("Deny", () => act({ is: "deny", request, reason: reason.value }).then(tell));
  const approve = button("Approve", () => act({ is: "approve", request }).then(tell), "primary");
  return [reason, make("div", "buttons", deny, approve)];
}

/**
 * @param {Request} request
 * @returns {HTMLElement}
 */
export function requestCard(request) {
  const body = request.format === "diff" ? diff(request.text) : make("pre", "", request.text);
  body.hidden = request.obstacle === null && request.kind === "question";
  const terms = request.terms.map((term) => make("p", "term", term));
  const rest = request.obstacle === null ? make("fieldset", "", ...controls(request)) : make("p", "faint", request.obstacle);
  return make("section", "card", make("h2", "", request.heading), ...terms, body, rest);
}

/**
 * A tap that comes as a request appears or moves may have been meant for what was there before.
 * @param {HTMLElement} card
 * @param {Request} request
 */
export function arm(card, request) {
  const all = card.querySelector("fieldset");
  if (all !== null) {
    all.disabled = true;
    setTimeout(() => (all.disabled = false), request.arming_ms);
  }
}
