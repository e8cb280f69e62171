// What outlives a reload.

import { notify } from "./elements.js";

/** A value in the browser's `area`: "sessionStorage" for this tab, or "localStorage" for all. */
export function stored(area, name) {
  const key = `turntag ${location.pathname} ${name}`;
  return {
    key,
    load() {
      try {
        return JSON.parse(window[area].getItem(key));
      } catch {
        return null; // The user has turned storage off. `save` says so.
      }
    },
    save(value) {
      try {
        window[area].setItem(key, JSON.stringify(value));
      } catch {
        if (window.onbeforeunload) return;
        notify("The browser has no room for your work, which will last only while this page is open.");
        window.onbeforeunload = (event) => event.preventDefault();
      }
    },
  };
}
