// The frame of the page: which view an address shows, and the controls that all views share.

import { button, count, notice, option, toast } from "./dom.js";
import { forUser, forYou, search, similar, title } from "./lists.js";
import { ask, ownFilms, welcome } from "./profile.js";
import { change, state, sync, upload } from "./store.js";

const [main, footer, box, profiles, file] = ["main", "footer", "#search", "#profiles", "#file"].map((s) => document.querySelector(s));
const VIEWS = new Map(Object.entries({ rate: welcome, ratings: ownFilms, user: forUser, search, similar }));
let beforeSearch = "#/";

function show() {
  const [path, query] = location.hash.split("?");
  const [, name, part = ""] = path.split("/");
  const view = VIEWS.get(name) ?? (state.entries.length ? forYou : welcome);
  const here = new Map([[forYou, "#/"], [welcome, "#/rate"], [ownFilms, "#/ratings"]]).get(view);
  // Without this, a newcomer who has begun to rate could not click through to "For you".
  if (view === welcome) history.replaceState(null, "", here);
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === here ? "page" : null;
  main.replaceChildren(...[view(decodeURIComponent(part), new URLSearchParams(query))].flat());
  document.title = `${main.querySelector("h1")?.textContent ?? "Films"} · Matinee`;
  scrollTo(0, 0);
}

function go(hash) {
  history.replaceState(null, "", hash);
  show();
}

async function start() {
  try {
    await sync();
    show();
  } catch (error) {
    const unlock = (token) => ((localStorage.token = token), start());
    main.replaceChildren(...error.status === 401
      ? [title("Tickets, please", localStorage.token ? "That token is wrong." : "This server was started with a token."),
        ask("Token", { type: "password", pattern: "[!-~]+" }, "Enter", unlock)]
      : [notice("That didn’t work", error.message, " ", button("Try again", start, "link"))]);
  }
}

addEventListener("synced", () => {
  const { films, ratings, users, algorithm } = state.model;
  footer.textContent = `${count(films, "film")} · ${count(ratings, "rating")} by ${count(users, "user")} · ${algorithm} model`;
  profiles.replaceChildren(...state.profiles.map(({ id, name }) => option(name, id)));
  Object.assign(profiles, { value: state.profile?.id, hidden: state.profiles.length < 2 });
  for (const region of main.querySelectorAll(".region")) region.reload();
});
addEventListener("hashchange", () => {
  box.value = "";
  show();
  main.focus({ preventScroll: true });
});
addEventListener("unhandledrejection", ({ reason }) => toast(reason.message));
addEventListener("keydown", (event) => {
  if (event.target.matches("input:not([type=range], [type=checkbox]), select")) return;
  if (event.key === "z" && (event.ctrlKey || event.metaKey)) document.querySelector("#toast button")?.click();
  if (event.key !== "/") return;
  event.preventDefault();
  box.focus();
});

profiles.onchange = () => {
  const chosen = profiles.value;
  change(() => (localStorage.profile = chosen)).then(show);
};

let typing;
box.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => {
    if (!location.hash.startsWith("#/search/")) history.pushState(null, "", (beforeSearch = location.hash || "#/"));
    go(box.value.trim() ? `#/search/${encodeURIComponent(box.value.trim())}` : beforeSearch);
  }, 150);
};

const bring = (chosen) => chosen && upload(chosen).then(() => go("#/"));
file.onchange = () => {
  bring(file.files[0]);
  file.value = "";
};
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", name === "dragover");
    if (name === "drop") bring(event.dataTransfer.files[0]);
  });
}

start();
