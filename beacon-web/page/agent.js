// One agent: its requests, its answer and its work, and what can be done with it.

import { button, field, make, tell, tellFailure } from "./dom.js";
import { arrange, stateLine } from "./inbox.js";
import { arm, requestCard } from "./request.js";
import { act } from "./server.js";
import { answerCard, workCards } from "./work.js";

/** @import {Inbox, Request, Row} from "./server.js" */

/** The second tap of a double tap comes within this. */
const SETTLING_MS = 800;

/**
 * When its buttons change, it takes no tap for a moment, since that was meant for what was there.
 * @param {HTMLElement} row
 * @returns {(shown: Map<HTMLElement, boolean>) => void}
 */
function settlingRow(row) {
  let last = "";
  let timer = 0;
  return (shown) => {
    shown.forEach((isShown, element) => (element.hidden = !isShown));
    const now = [...shown.values()].join();
    if (last !== "" && last !== now) {
      row.style.pointerEvents = "none";
      clearTimeout(timer);
      timer = setTimeout(() => (row.style.pointerEvents = ""), SETTLING_MS);
    }
    last = now;
  };
}

/**
 * What is typed stays on this device until Beacon has taken it.
 * @param {string} id
 * @param {() => string} session
 * @returns {HTMLElement}
 */
function replyBox(id, session) {
  const [text, slot] = [field("Reply", 3), `draft ${id}`];
  text.value = localStorage.getItem(slot) ?? "";
  text.addEventListener("input", () => localStorage.setItem(slot, text.value));
  window.onstorage = ({ key, newValue }) => key === slot && (text.value = newValue ?? "");
  // A reply that Beacon holds is lost at a stop or a restart.
  let last = "";
  const again = button("Last reply", async () => (text.value ||= last));
  again.hidden = true;
  const send = async () => {
    const typed = text.value;
    if (typed.trim() !== "") {
      tell(await act({ is: "reply", session: session(), text: typed }));
      last = typed;
      again.hidden = false;
    }
    if (text.value === typed) {
      text.value = "";
      localStorage.removeItem(slot);
    }
  };
  return make("div", "", text, make("div", "buttons", again, button("Send", send, "primary")));
}

/**
 * A card stays as it is, with what has been typed in it, for as long as its request does.
 * @param {HTMLElement} parent
 * @returns {(requests: Request[]) => void}
 */
function requestList(parent) {
  /** @type {Map<string, HTMLElement>} */
  let cards = new Map();
  return (requests) => {
    const before = [...cards.keys()];
    const shown = requests.map((request, index) => {
      const key = JSON.stringify(request);
      const card = cards.get(key) ?? requestCard(request);
      if (before[index] !== key) {
        arm(card, request);
      }
      return /** @type {const} */ ([key, card]);
    });
    cards = new Map(shown);
    arrange(parent, [...cards.values()]);
  };
}

/**
 * @param {HTMLElement} parent
 * @returns {(row: Row) => void}
 */
function answerPlace(parent) {
  let wanted = "";
  return (row) => {
    const turn = `${row.id} ${row.answered_at}`;
    if (turn === wanted) {
      return;
    }
    wanted = turn;
    parent.replaceChildren();
    if (row.answered_at !== null) {
      const show = (/** @type {HTMLElement} */ card) => turn === wanted && parent.replaceChildren(card);
      answerCard(row.id).then(show, (error) => {
        // The next word from Beacon tries again.
        wanted = "";
        tellFailure(error);
      });
    }
  };
}

/**
 * @param {HTMLElement} main
 * @param {string} id
 * @returns {(inbox: Inbox) => void}
 */
export function openAgent(main, id) {
  let session = id;
  let work = "";
  const deed = (/** @type {string} */ label, /** @type {string} */ is) => button(label, () => act({ is, session }).then(tell));
  const back = make("a", "back", "‹ Inbox");
  back.href = "#";
  const [title, state, requests, answer] = [make("h1", ""), make("div", ""), make("div", ""), make("div", "")];
  const [read, snooze, wake, stop] = [deed("Mark read", "mark_read"), deed("Snooze", "snooze"), deed("Wake", "wake"), deed("Stop", "stop")];
  const { check, changes } = workCards(() => session);
  const reply = replyBox(id, () => session);
  const deeds = make("div", "buttons", read, snooze, wake, stop);
  const body = make("div", "", requests, answer, check, changes, reply, deeds);
  const [showRequests, showAnswer, showDeeds] = [requestList(requests), answerPlace(answer), settlingRow(deeds)];
  body.hidden = true;
  state.ariaLive = "polite";
  main.replaceChildren(back, title, state, body);
  return ({ rows }) => {
    const row = rows.find((it) => it.id === id) ?? rows.find((it) => it.first_id === id);
    body.hidden = row === undefined;
    const lines = row ? [stateLine(row), make("p", "", row.requests.length > 0 ? "" : row.about)] : [make("p", "", "It is no longer in the inbox.")];
    if (lines.map((line) => line.textContent).join("") !== state.textContent) {
      state.replaceChildren(...lines);
    }
    if (row === undefined) {
      return;
    }
    session = row.id;
    // What these two have loaded is of an earlier turn or check.
    const latest = JSON.stringify([row.answered_at, row.marks]);
    check.open &&= latest === work;
    changes.open &&= latest === work;
    work = latest;
    title.textContent = row.label;
    showRequests(row.requests);
    showAnswer(row);
    check.hidden = !row.has_check;
    changes.hidden = !row.has_diff;
    reply.hidden = !row.can_reply;
    showDeeds(new Map([[read, row.is_unread], [snooze, !row.is_snoozed], [wake, row.is_snoozed], [stop, row.can_stop]]));
  };
}
