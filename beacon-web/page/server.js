// Every call to Beacon, and the token that they carry.

/**
 * @typedef {{text: string, takes_several: boolean, options: [string, string][]}} Question
 * @typedef {{id: string, kind: string, heading: string, terms: string[], format: string, text: string,
 *   questions: Question[], obstacle: string | null, takes_words: boolean, arming_ms: number}} Request
 * @typedef {{id: string, first_id: string | null, heading: string, label: string, agent: string, state: string,
 *   state_word: string, is_unread: boolean, age: string, about: string, marks: string[], answered_at: number | null,
 *   requests: Request[], has_check: boolean, has_diff: boolean, can_reply: boolean, can_stop: boolean,
 *   is_snoozed: boolean}} Row
 * @typedef {{summary: string, rows: Row[]}} Inbox
 * @typedef {{margin: string, is_row: boolean, runs: [string, string][]}} Line
 */

/** The server writes a line every five seconds. */
const SILENCE_MS = 12000;
/** After this long, a tap on Stop or the like is no retry of the last. */
const RETRY_MS = 60000;
const UNPAIRED = 401;
/** A proxy answers so when it cannot tell what Beacon did. */
const FIRST_UNKNOWN_STATUS = 500;

/** Beacon has answered, and said no. */
export class Refusal extends Error {}

let run = "";

/** @returns {boolean} */
export function isPaired() {
  return localStorage.getItem("token") !== null;
}

/**
 * @param {string} path
 * @param {object} body
 * @param {AbortSignal | null} [signal]
 * @returns {Promise<Response>}
 */
async function post(path, body, signal = null) {
  const headers = { "content-type": "application/json", authorization: `Bearer ${localStorage.getItem("token")}` };
  const response = await fetch(`api/${path}`, { method: "POST", headers, body: JSON.stringify(body), signal }).catch(() => null);
  if (response === null || response.status >= FIRST_UNKNOWN_STATUS) {
    throw new Error("Beacon did not answer. Try again, and it will not be done twice");
  }
  if (response.status === UNPAIRED) {
    localStorage.clear();
  }
  if (!response.ok) {
    const said = await response.json().catch(() => ({ error: `Beacon refused that, with status ${response.status}` }));
    throw new Refusal(said.error);
  }
  return response;
}

/** @param {string} code */
export async function pair(code) {
  const name = /iPhone|iPad|Android|Macintosh|Windows|Linux(?!; Android)/.exec(navigator.userAgent)?.[0] ?? "Browser";
  const response = await post("pair", { code, name });
  localStorage.setItem("token", (await response.json()).token);
}

/**
 * @param {"answer" | "check" | "diff"} at
 * @param {string} session
 * @returns {Promise<{lines?: Line[], text?: string}>}
 */
export async function look(at, session) {
  return (await post("look", { at, session })).json();
}

/**
 * A deed keeps its key until Beacon has answered, also through a reload, so that a retry is done once.
 * @param {{is: string} & Record<string, unknown>} deed
 * @returns {Promise<string>}
 */
export async function act(deed) {
  const [slot, words] = [`unanswered ${deed.is} ${deed.session ?? deed.request}`, JSON.stringify(deed)];
  const earlier = JSON.parse(localStorage.getItem(slot) ?? "{}");
  const isRetry = earlier.words === words && (deed.is === "reply" || Date.now() - earlier.at < RETRY_MS);
  const key = isRetry ? earlier.key : `${run}${crypto.getRandomValues(new Uint32Array(3)).join("-")}`;
  localStorage.setItem(slot, JSON.stringify({ key, words, at: Date.now() }));
  try {
    const { said } = await (await post("act", { key, deed })).json();
    localStorage.removeItem(slot);
    return said;
  } catch (error) {
    if (error instanceof Refusal) {
      localStorage.removeItem(slot);
    }
    throw error;
  }
}

/**
 * Returns or throws once the stream has ended, has fallen silent, or is aborted.
 * @param {AbortController} connection
 * @param {(inbox: Inbox) => void} show
 */
export async function follow(connection, show) {
  const watchSilence = () => setTimeout(() => connection.abort(), SILENCE_MS);
  let silence = watchSilence();
  const response = await post("live", {}, connection.signal);
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  /** @type {Map<string, Row>} */
  let rows = new Map();
  let unfinished = "";
  for (let read = await reader?.read(); read?.value !== undefined; read = await reader?.read()) {
    clearTimeout(silence);
    silence = watchSilence();
    const lines = (unfinished + read.value).split("\n");
    unfinished = lines.pop() ?? "";
    for (const text of lines) {
      /** @type {{run: string, summary: string, order: string[], changed: Row[]}} */
      const line = JSON.parse(text);
      run = line.run;
      line.changed.forEach((row) => rows.set(row.id, row));
      const ordered = line.order.flatMap((id) => rows.get(id) ?? []);
      rows = new Map(ordered.map((row) => [row.id, row]));
      show({ summary: line.summary, rows: ordered });
    }
  }
}
