// The API key: asked for when the service wants one, and kept for the life of the tab.

const STORAGE_NAME = "mctree-key";

const dialog = document.querySelector("#key-dialog");
const form = dialog.querySelector("form");
let asking = null;

export function currentKey() {
  return sessionStorage.getItem(STORAGE_NAME);
}

function reasonFor(status) {
  if (status === 403) return "That key may only predict. This page needs one with full access.";
  if (currentKey()) return "The service does not know that key. Try another.";
  return "Ask whoever runs the service for one.";
}

/** Resolves to whether a key was given. Requests that are refused together share one prompt. */
export function askForKey(status) {
  asking ??= new Promise((resolve) => {
    const finish = () => {
      const given = dialog.returnValue === "given";
      if (given) sessionStorage.setItem(STORAGE_NAME, form.elements.key.value.trim());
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
