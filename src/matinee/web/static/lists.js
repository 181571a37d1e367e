// The views that list films: recommendations, search results and similar films.

import { button, count, el, field, link, notice, option, region } from "./dom.js";
import { rows, tickets } from "./films.js";
import { api, download, state } from "./store.js";

export const title = (text, ...lead) => el("div.title", {}, el("h1", {}, text), el("p", {}, ...lead));

/** Controls named as the API's parameters. They start from, and keep up, the address's query. */
function filters(query, own, onchange) {
  const select = (name, ...options) => el("select", { name }, ...options);
  const year = (name, placeholder) => el("input", { name, placeholder, type: "number", min: 1870, max: 2100 });
  const others = own ? state.profiles.filter((profile) => profile !== state.profile) : [];
  const form = el("form.filters", { ariaLabel: "Filters" },
    state.model.genres.length > 0 && field("Genre", select("genre", option("Any", ""), state.model.genres.map((genre) => option(genre)))),
    state.model.newest_year && [field("From", year("since", "Any year")), field("To", year("until", "Any year"))],
    state.model.sorts_by_rating && field("Order", select("sort", option("Best match", ""), option("Most stars", "rating"))),
    own && state.entries.some(({ kind }) => kind === "watchlist")
      && field("Watchlist", select("watchlist", option("Include", ""), option("Only", "only"), option("Hide", "hide"))),
    field("Adventure", el("div.slider", {}, "Familiar",
      el("input", { name: "adventure", type: "range", min: 0, max: 1, step: 0.1, value: 0, ariaLabel: "Adventure" }), "Far afield")),
    others.length > 0 && el("fieldset.field", {}, el("legend", {}, "Watching with"), others.map(({ id, name }) =>
      el("label.small", {}, el("input", { type: "checkbox", name: "together", value: id }), name))));
  for (const control of form.elements) {
    if (control.type === "checkbox") control.checked = query.getAll(control.name).includes(control.value);
    else if (query.has(control.name)) control.value = query.get(control.name);
  }
  form.query = () => new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  form.onchange = () => {
    history.replaceState(null, "", `${location.hash.split("?")[0] || "#/"}?${form.query()}`);
    onchange();
  };
  return form;
}

function recommendations(path, query, own) {
  let n = 20;
  const form = filters(query, own, () => list.reload());
  const asked = () => `${path}/recommendations?n=${n}&${form.query()}`;
  const list = region(async () => {
    const films = await api(asked());
    if (!films.length) return notice("Nothing fits", "No unseen film gets through these filters. Try widening them.");
    return [tickets(films, own), el("div.more", {},
      films.length === n && n < 200 && button("Show more", () => ((n += 20), list.reload())),
      button("Download as CSV", () => download(`${asked()}&format=csv`, "matinee-list.csv"), "link"),
      button("Download for Letterboxd", () => download(`${asked()}&format=letterboxd`, "matinee-letterboxd.csv"), "link"))];
  });
  return [form, list];
}

export function forYou(_, query) {
  const lead = region(async () => {
    const rated = state.entries.filter(({ kind, movieId }) => kind === "rated" && movieId != null).length;
    const missed = state.entries.filter(({ movieId }) => movieId == null).length;
    return title("What to watch next", `Picked from your ${count(rated, "rating")}. `, link("Rate more", "#/rate"),
      missed > 0 && [" or ", link(`see ${count(missed, "row")} that didn’t match`, "#/ratings/unmatched")], ".");
  });
  return [lead, ...recommendations(`profiles/${state.profile.id}`, query, true)];
}

export const forUser = (id, query) => [
  title(`User ${id}`, "What Matinee would pick for someone in its training data."),
  ...recommendations(`users/${encodeURIComponent(id)}`, query, false),
];

const found = (path, advice) => region(async () => {
  const films = await api(path);
  return films.length ? rows(films) : notice("No films found", advice);
});

export const search = (text) => el("div.narrow", {},
  title(`“${text}”`, "Rate any that you have seen."),
  found(`search?n=12&text=${encodeURIComponent(text)}`, `This catalogue ends in ${state.model.newest_year ?? "an unknown year"}. Try fewer words.`));

export const similar = (id, query) => el("div.narrow", {},
  title(`More like ${query.get("title") ?? `film ${id}`}`, "Films with much the same audience."),
  found(`films/${encodeURIComponent(id)}/similar`, "Too few people have rated it to say."));
