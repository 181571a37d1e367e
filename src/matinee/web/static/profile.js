// The views that build a profile: the first visit, and one's own films.

import { button, count, el, field, link, notice, option, region, toast } from "./dom.js";
import { missing, row, tickets, titleOf } from "./films.js";
import { title } from "./lists.js";
import { api, change, createProfile, download, record, state } from "./store.js";

const AT_ONCE = 8;
const MISSES = {
  newer: "Newer than this catalogue",
  "not a film": "A series, an episode or a game",
  ambiguous: "Could be several films: find it and rate it",
  "not found": "Not in this catalogue",
};

const chooseFile = () => document.querySelector("#file").click();

/** A form of one box and one button. */
export function ask(name, properties, action, onanswer) {
  const input = el("input", { required: true, autocomplete: "off", ...properties });
  const onsubmit = (event) => (event.preventDefault(), onanswer(input.value.trim()));
  return el("form.ask", { onsubmit }, field(name, input), el("button.plain", {}, action));
}

function starters() {
  const unrated = api("starters").then((films) => films.filter(({ movieId }) => !state.opinions.has(movieId)));
  let first = 0;
  const list = region(async () => {
    const films = await unrated;
    if (!films.length) return notice("You know them all", "Use the search box to rate more.");
    const next = () => ((first = first + AT_ONCE < films.length ? first + AT_ONCE : 0), list.reload());
    return [el("ul.rows", {}, films.slice(first, first + AT_ONCE).map((film) => row(film))),
      el("div.more", {}, button("Show me others", next))];
  });
  return list;
}

export function welcome() {
  const preview = region(async () => {
    if (!state.entries.length) return notice("The screen is blank", "Give one film some stars and your list starts here. Five or so make it yours.");
    return [tickets(await api(`profiles/${state.profile.id}/recommendations?n=4`), true),
      el("div.more", {}, button("See the whole list", () => (location.hash = "#/"), "primary"))];
  });
  return [
    el("section.welcome", {},
      el("div.title", {},
        el("h1", {}, "What shall we watch ", el("em", {}, "tonight?")),
        el("p", {}, "Tell Matinee what you have loved, and it finds what you have missed. Your ratings go no further than the computer that it runs on.")),
      el("div.ways", {},
        el("div.drop", {}, el("h2", {}, "Drop an export here"), el("p", {}, "From Letterboxd, IMDb, Trakt or MovieLens, zipped or not."),
          button("Choose a file", chooseFile, "primary")),
        ask("Or look at a user of the training data", { placeholder: "User id, such as 1" }, "Look",
          (id) => (location.hash = `#/user/${encodeURIComponent(id)}`)))),
    el("div.columns", {},
      el("section.starters", {}, el("h2", {}, "Rate a few that you know"), starters()),
      el("section", {}, el("h2", {}, "Your list so far"), preview)),
  ];
}

function entryRow(entry) {
  const remove = (onclick) => Object.assign(button("Remove", onclick, "small"), { ariaLabel: `Remove ${titleOf(entry)}` });
  if (entry.movieId != null) return row(entry, remove(() => record(entry, null, `Removed ${titleOf(entry)}.`)));
  const path = `profiles/${state.profile.id}/entries/${entry.id}`;
  const why = [MISSES[entry.status], entry.rating != null && `you gave it ${entry.rating}/${entry.top}`];
  return missing(entry, why, remove(() => confirm(`Remove ${titleOf(entry)} for good?`) && change(() => api(path, "DELETE"))));
}

export function ownFilms(part) {
  if (!state.profile) return notice("No films yet", link("Rate a few, or bring an export", "#/rate"), ".");
  const path = `profiles/${state.profile.id}`;
  let n = 50;
  const kinds = { All: "", Rated: "rated", Seen: "watched", Watchlist: "watchlist", "Not for me": "dismissed", "Didn’t match": "unmatched" };
  const kind = el("select", {}, Object.entries(kinds).map(([text, value]) => option(text, value)));
  const text = el("input", { type: "search", placeholder: "Any" });
  kind.value = part;
  const list = region(async () => {
    const shown = state.entries.filter((entry) => titleOf(entry).toLowerCase().includes(text.value.toLowerCase())
      && ["", entry.movieId == null ? "unmatched" : entry.kind].includes(kind.value));
    if (!shown.length) return notice("Nothing here", "No film of yours fits that.");
    return [el("ul.rows", {}, shown.slice(0, n).map(entryRow)),
      el("div.more", {}, shown.length > n && button("Show more", () => ((n += 100), list.reload())), count(shown.length, "film"))];
  });
  const erase = async () => {
    if (!confirm(`Delete ${state.profile.name} and its ${count(state.entries.length, "film")} for good?`)) return;
    await change(() => api(path, "DELETE"));
    location.hash = "#/";
  };
  return [
    title("Your films", "Rows that didn’t match are kept, and count once a model knows them."),
    el("div.columns.uneven", {},
      el("section", {}, el("div.filters", { oninput: list.reload }, field("Show", kind), field("Title", text)), list),
      el("aside", {},
        el("h2", {}, "This profile"),
        ask("Name", { value: state.profile.name, maxLength: 60 }, "Rename",
          (name) => change(() => api(path, "PATCH", { name })).then(() => toast("Renamed."))),
        button("Import an export", chooseFile),
        button("Download your films", () => download(`${path}/download`, "matinee-profile.zip")),
        button("Delete this profile", erase, "link"),
        el("h2", {}, "Someone else"),
        ask("Their name", { maxLength: 60 }, "Add",
          (name) => change(() => createProfile(name)).then(() => (location.hash = "#/rate"))))),
  ];
}
