// Making and replacing elements. Strings only ever become text nodes, never markup.

/** An element from "tag.class.class", its properties and its children. Falsy children are left out. */
export function el(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children.flat(2).filter(Boolean));
  return element;
}

export const button = (text, onclick, look = "plain") => el(`button.${look}`, { type: "button", onclick }, text);
export const link = (text, href, look = "plain") => el(`a.${look}`, { href }, text);
export const field = (name, ...controls) => el("label.field", {}, el("span", {}, name), ...controls);
export const option = (text, value = text) => el("option", { value }, text);
export const notice = (title, ...rest) => el("div.notice", {}, el("h3", {}, title), el("p", {}, ...rest));
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** Replace an element's content, leaving the keyboard on whatever takes its control's place. */
export function refill(element, ...content) {
  const path = [];
  for (let at = document.activeElement; at !== element && element.contains(at); at = at.parentNode) {
    path.unshift([...at.parentNode.children].indexOf(at));
  }
  element.replaceChildren(...content.flat().filter(Boolean));
  if (!path.length) return;
  const heir = path.reduce((at, i) => at?.children[i] ?? at?.lastElementChild, element);
  (heir ?? document.querySelector("main")).focus({ preventScroll: true });
}

/** A part of the page that `load` fills, and fills again whenever a profile changes. */
export function region(load) {
  const element = el("div.region", {}, el("div.waiting", { role: "img", ariaLabel: "Loading" }));
  let latest = 0;
  element.reload = async () => {
    const turn = ++latest;
    element.ariaBusy = true;
    const content = await load().catch((error) =>
      notice("That didn’t work", error.message, " ", button("Try again", element.reload, "link")));
    if (turn !== latest) return;
    refill(element, content);
    element.ariaBusy = false;
  };
  element.reload();
  return element;
}

let fading;
export function toast(text, undo) {
  const element = document.querySelector("#toast");
  const clear = () => element.replaceChildren();
  const undoing = undo && button("Undo", () => (clear(), undo()), "link");
  if (undo) undoing.ariaKeyShortcuts = "Control+Z";
  refill(element, el("span", {}, text), undoing);
  clearTimeout(fading);
  fading = setTimeout(clear, 12_000);
}
