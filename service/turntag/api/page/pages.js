import { button, count, element } from "./elements.js";

/** Shows a long list of `items` in a region, a page at a time, with controls below it. */
export class Pages {
  items = [];
  #region;
  #size;
  #render;
  #page = 0;
  #previous = button("Previous", () => this.turnTo(this.#page - 1));
  #next = button("Next", () => this.turnTo(this.#page + 1));
  #choice = element("select", { ariaLabel: "Page", onchange: ({ target }) => this.turnTo(target.selectedIndex) });
  #controls = element("div", { className: "pages" }, this.#previous, this.#choice, this.#next);

  /** `render` makes the elements for the items of one page. */
  constructor(region, size, render) {
    this.#region = region;
    this.#size = size;
    this.#render = render;
    region.after(this.#controls);
  }

  turnTo(page) {
    this.#page = page;
    this.draw();
    this.#region.scrollTop = 0;
  }

  draw() {
    const [size, total] = [this.#size, this.items.length];
    const ranges = Array.from({ length: Math.ceil(total / size) }, (_, page) => {
      const last = Math.min((page + 1) * size, total);
      return new Option(`${count(page * size + 1)}–${count(last)} of ${count(total)}`);
    });
    this.#choice.replaceChildren(...ranges);
    this.#choice.selectedIndex = this.#page;
    this.#previous.disabled = this.#page === 0;
    this.#next.disabled = this.#page >= ranges.length - 1;
    this.#controls.hidden = ranges.length < 2;
    this.#region.replaceChildren(...this.#render(this.items.slice(this.#page * size, (this.#page + 1) * size)));
  }
}
