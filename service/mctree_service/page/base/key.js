// The API key: asked for when the service wants one, and kept for the life of the tab.

const STORAGE_NAME = "mctree-key";
const ROLES = ["predict", "read", "train", "full"];
const LEAST_ROLE = { train: "train", delete: "train", publish: "full", keys: "full" };

/** Whose key it is. main.js fills it in before any view is drawn. */
export const holder = { name: null, role: "full" };

const dialog = document.querySelector("#key-dialog");
const form = dialog.querySelector("form");
let asking = null;

export function currentKey() {
  return sessionStorage.getItem(STORAGE_NAME);
}

export function keepKey(key) {
  sessionStorage.setItem(STORAGE_NAME, key);
  dispatchEvent(new Event("hashchange")); // the page is drawn again for its holder
}

/** Whether the key may do this. To "delete", give the thing: some may delete only their own. */
export function may(action, thing) {
  if (ROLES.indexOf(holder.role) < ROLES.indexOf(LEAST_ROLE[action])) return false;
  return action !== "delete" || holder.role === "full" || thing.created_by === holder.name;
}

function reasonFor(status) {
  if (status === 403) return "That key may only predict. This page needs one that may read.";
  if (currentKey()) return "The service does not know that key. Try another.";
  return "Ask whoever runs the service for one.";
}

/** Resolves to whether a key was given. Requests that are refused together share one prompt. */
export function askForKey(status) {
  asking ??= new Promise((resolve) => {
    const finish = () => {
      const given = dialog.returnValue === "given";
      if (given) keepKey(form.elements.key.value.trim());
      form.reset();
      asking = null;
      resolve(given);
    };
    document.querySelector("#key-reason").textContent = reasonFor(status);
    dialog.returnValue = "";
    dialog.addEventListener("close", finish, { once: true });
    dialog.showModal();
  });
  return asking;
}

/** What was typed goes with the key: the next user of the tab may not be entitled to it. */
export function forgetKey() {
  sessionStorage.clear();
  location.reload();
}
