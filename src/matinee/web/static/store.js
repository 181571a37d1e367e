// What the page knows, and every request that it makes.

import { el, toast } from "./dom.js";

export const state = { model: null, profiles: [], profile: null, entries: [], opinions: new Map() };

// An id may be too long for a JavaScript number.
const exactly = (key, value, context) => (key === "movieId" && context && Number.isFinite(value) ? context.source : value);

async function request(path, method = "GET", body = undefined) {
  const json = body && !(body instanceof Blob);
  const headers = { "Content-Type": json ? "application/json" : "application/octet-stream" };
  if (localStorage.token) headers.Authorization = `Bearer ${localStorage.token}`;
  const response = await fetch(`api/${path}`, { method, headers, body: json ? JSON.stringify(body) : body })
    .catch(() => Promise.reject(new Error("Matinee isn’t answering. Is “matinee serve” still running?")));
  if (response.ok) return response;
  const usual = response.status === 413 ? "That file is too large for an export." : response.statusText;
  const { detail = usual } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(detail), { status: response.status });
}

export const api = async (...asked) => JSON.parse((await (await request(...asked)).text()) || "null", exactly);

export async function download(path, name) {
  const href = URL.createObjectURL(await (await request(path)).blob());
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Read the model and the chosen profile afresh, and tell the page. */
export async function sync() {
  const [model, profiles] = await Promise.all([api("model"), api("profiles")]);
  const profile = profiles.find(({ id }) => id === +localStorage.profile) ?? profiles[0] ?? null;
  const entries = profile ? await api(`profiles/${profile.id}/entries`) : [];
  const opinions = new Map(entries.map((entry) => [entry.movieId, entry]));
  Object.assign(state, { model, profiles, profile, entries, opinions });
  dispatchEvent(new Event("synced"));
}

let queue = Promise.resolve();

/** Changes take turns, so that quick clicks neither overtake each other nor make two profiles. */
export function change(work) {
  const done = queue.then(work).finally(sync);
  queue = done.catch(() => {});
  return done;
}

export async function createProfile(name) {
  localStorage.profile = (await api("profiles", "POST", { name })).id;
  return localStorage.profile;
}

const ownPath = async () => `profiles/${state.profile?.id ?? (await createProfile("Me"))}`;

/** Record an opinion of a film, or with null forget it, and offer to undo that. */
export const record = (film, opinion, words) => change(async () => {
  const path = `${await ownPath()}/films/${encodeURIComponent(film.movieId)}`;
  const put = ({ kind, rating, top, time }) => api(path, "PUT", { kind, rating, top, time });
  const say = (said) => (said ? put(said) : api(path, "DELETE"));
  const before = state.opinions.get(film.movieId);
  await say(opinion);
  toast(words, () => change(() => say(before)));
});

export const upload = (file) => change(async () => {
  toast(`Reading ${file.name}…`);
  const { summary } = await api(`${await ownPath()}/import?name=${encodeURIComponent(file.name)}`, "POST", file);
  toast(`${summary}.`);
});
