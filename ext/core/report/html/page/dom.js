// Making elements. Text always goes in as text: nothing in the page parses HTML.

export const byId = (id) => document.getElementById(id);

/** `kind` is a tag and its classes, such as "td.number". Attributes named on... are listeners. */
export function element(kind, attributes = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) made.style.setProperty(name, value);
    else made.setAttribute(name, value);
  }
  made.append(...children.filter(Boolean));
  return made;
}

export function swatch(colour) {
  const made = element("span.swatch");
  made.style.background = colour;
  return made;
}

/** Returns text that loses its beginning when it does not fit. */
export function tail(kind, text, title = text) {
  return element(`${kind}.tail`, { title }, element("bdi", { dir: "ltr" }, text));
}

/** Replaces the children, and gives the focus to whichever has the data-id of the one that had. */
export function refill(parent, children) {
  const id = parent.contains(document.activeElement) && document.activeElement.dataset.id;
  parent.replaceChildren(...children.filter(Boolean));
  if (id) parent.querySelector(`[data-id="${id}"]`)?.focus({ preventScroll: true });
}

/** Clears a canvas, and gives a context that counts in CSS pixels. */
export function freshContext(canvas, width, height) {
  const across = Math.round(width * devicePixelRatio);
  const down = Math.round(height * devicePixelRatio);
  if (canvas.width !== across) canvas.width = across;
  if (canvas.height !== down) canvas.height = down;
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width + 1, height + 1);
  return context;
}

/** Runs the action that `actions` has for a key, unless the key is one of the browser's. */
export function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    if (!Object.hasOwn(actions, event.key) || actions[event.key](event) === false) return;
    event.preventDefault();
  });
}

export const clamp = (number, least, most) => Math.max(least, Math.min(most, number));
