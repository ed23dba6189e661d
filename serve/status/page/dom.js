// Text only ever goes into the page as text nodes, so a name cannot become markup.

export const byId = (id) => document.getElementById(id);

// el makes an element. Children that are false, null or undefined are left out.
export function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

export const muted = (text) => el("p", "muted", text);

export const tag = (text, className = "muted") => el("span", `tag ${className}`, text);

export function button(label, onClick) {
  const node = el("button", "", label);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

export function table(header, rows) {
  const row = (cellTag, cells) => el("tr", "", ...cells.map((cell) => el(cellTag, "", cell)));
  return el("table", "", row("th", header), ...rows.map((cells) => row("td", cells)));
}

// fill replaces a node's children, unless they are the same. So a refresh keeps the focus and the selected text.
export function fill(node, ...children) {
  const fresh = el("div", "", ...children);
  const same = fresh.childNodes.length === node.childNodes.length &&
    [...fresh.childNodes].every((child, i) => child.isEqualNode(node.childNodes[i]));
  if (!same) node.replaceChildren(...fresh.childNodes);
}

// fillOptions gives a select some [value, label] pairs, and keeps its choice if that is among them.
export function fillOptions(select, pairs) {
  const chosen = select.value;
  fill(select, ...pairs.map(([value, label]) => new Option(label, value)));
  if (pairs.some(([value]) => value === chosen)) select.value = chosen;
}

const hasFocus = (node) => node.contains(document.activeElement);

// syncList makes a list show one element for each item, by the item's id. It uses the elements that are there, and
// never moves the one that has the focus. One that is being read stays at the end even if its item has gone.
export function syncList(list, items, create, update = () => {}) {
  const present = new Map([...list.children].map((node) => [node.dataset.id, node]));
  const wanted = items.map((item) => {
    const node = present.get(item.id) ?? create(item);
    present.delete(item.id);
    node.dataset.id = item.id;
    update(node, item);
    return node;
  });
  for (const node of present.values()) {
    if (node.open || hasFocus(node)) wanted.push(node);
    else node.remove();
  }
  if (wanted.every((node, i) => node === list.children[i])) return;
  const anchor = wanted.findIndex(hasFocus);
  if (anchor < 0) {
    list.replaceChildren(...wanted);
    return;
  }
  wanted[anchor].before(...wanted.slice(0, anchor));
  wanted[anchor].after(...wanted.slice(anchor + 1));
}
