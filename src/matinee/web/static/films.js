// A film on the page: as a ticket in a list, or as a row to rate.

import { button, el, link } from "./dom.js";
import { record, state } from "./store.js";

// A film takes its colour from the first of these that it has: the more telling genres lead.
const HUES = {
  Animation: 350, Documentary: 130, Horror: 15, Western: 55, "Sci-Fi": 225, War: 115, Musical: 330,
  Fantasy: 305, Romance: 5, Crime: 270, Mystery: 290, Adventure: 155, Comedy: 85, Action: 40,
  Thriller: 250, Drama: 190,
};
const KINDS = { watched: "Seen", watchlist: "On your watchlist", dismissed: "Not for you" };

export const titleOf = (film) => film.title ?? film.name ?? `Film ${film.movieId ?? "without a title"}`;
const listed = (titles) => new Intl.ListFormat("en-GB").formatToParts(titles)
  .map(({ type, value }) => (type === "element" ? el("cite", {}, value) : value));

function styled(element, variables) {
  for (const [name, value] of Object.entries(variables)) element.style.setProperty(`--${name}`, value);
  return element;
}

const tinted = (element, { genres }) =>
  styled(element, { hue: HUES[Object.keys(HUES).find((genre) => genres?.includes(genre))] ?? 70 });

const heading = (film) => el("h3", {}, el("bdi", {}, titleOf(film)), film.year && [" ", el("span.year", {}, `${film.year}`)]);
const facts = (...parts) => el("p.facts", {}, parts.flat().filter(Boolean).join(" · "));
const similar = (film) => state.model.finds_similar && link("Similar", `#/similar/${encodeURIComponent(film.movieId)}?${new URLSearchParams({ title: titleOf(film) })}`);

/** Ten half stars that are one stop for Tab: arrows choose, and Enter rates. */
function stars(film) {
  const said = state.opinions.get(film.movieId);
  const given = said?.rating == null ? 0 : Math.round((10 * said.rating) / said.top);
  const halves = Array.from({ length: 10 }, (_, i) => {
    const rating = (i + 1) / 2;
    const words = `${rating} star${rating === 1 ? "" : "s"}`;
    return el(i < given ? "button.lit" : "button", {
      ariaLabel: words, title: words, ariaPressed: i + 1 === given, tabIndex: i + 1 === (given || 6) ? 0 : -1,
      onclick: () => record(film, { kind: "rated", rating, top: 5 }, `${titleOf(film)}: ${words}.`),
    });
  });
  const onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    halves[halves.indexOf(event.target) + step]?.focus();
  };
  return el("div.stars", { role: "toolbar", ariaLabel: `Rate ${titleOf(film)}`, onkeydown }, halves);
}

function forecast({ predicted, low, high }) {
  const [least, top] = state.model.scale;
  const floor = Math.min(least, 0);
  const place = (value) => `${(100 * ((value ?? predicted) - floor)) / (top - floor)}%`;
  return el("div.forecast", { title: `Predicted, out of ${top}. Four ratings in five fall in the range.` },
    el("strong", {}, predicted.toFixed(1), el("span", { ariaLabel: "stars predicted", role: "img" }, "★")),
    low != null && [
      styled(el("div.range"), { low: place(low), high: place(high) }),
      el("small", {}, `${low.toFixed(1)}–${high.toFixed(1)}`),
    ]);
}

/** A recommendation. Someone else's list is only to look at, so it is not `own`. */
export function ticket(film, own) {
  const outside = (text, href) => el("a", { href, target: "_blank", rel: "noreferrer" }, text);
  const imdb = film.imdbId && `tt${String(film.imdbId).padStart(7, "0")}`;
  const letterboxd = film.tmdbId ? `tmdb/${film.tmdbId}` : imdb && `imdb/${imdb}`;
  const members = state.profiles.filter(({ id }) => film[`predicted_${id}`] != null);
  const mark = (text, kind) => button(text, () => record(film, { kind }, `${titleOf(film)}: ${text.toLowerCase()}.`), "small");
  return tinted(el("li.ticket", {},
    el("div.stub", {}, el("span.rank", {}, `No. ${film.rank}`), film.predicted != null && forecast(film)),
    el("div.body", {},
      heading(film),
      facts(own && KINDS[state.opinions.get(film.movieId)?.kind], film.genres),
      el("p.because", {}, film.because.length > 0 && [own ? "Because you liked " : "Because of ", ...listed(film.because.slice(0, 2))]),
      facts(members.map(({ id, name }) => `${name} ${film[`predicted_${id}`].toFixed(1)}★`)),
      el("p.links", {},
        similar(film),
        imdb && outside("IMDb", `https://www.imdb.com/title/${imdb}/`),
        letterboxd && outside("Letterboxd", `https://letterboxd.com/${letterboxd}`)),
      own && el("div.actions", {}, stars(film), mark("Seen it", "watched"), mark("Not for me", "dismissed")))), film);
}

/** A film with the stars that it has been given, and any further controls. */
export function row(film, ...controls) {
  return tinted(el("li.row", {},
    el("div.name", {}, heading(film), facts(KINDS[state.opinions.get(film.movieId)?.kind], film.genres)),
    el("div.actions", {}, stars(film), ...controls)), film);
}

export const rows = (films) => el("ul.rows", {}, films.map((film) => row(film, similar(film))));
export const tickets = (films, own) => el("ol.tickets", {}, films.map((film) => ticket(film, own)));
export const missing = (entry, why, control) => el("li.row", {}, el("div.name", {}, heading(entry), facts(why)), control);
