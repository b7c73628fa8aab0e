// Sends a file to the service, with the user's corrections of how to read it.

import { post } from "../base/api.js";

/** By dataset id. A correction sends the file again, since the service keeps only the table. */
export const uploadedFiles = new Map();

/** Whether saying how to read the file might help. */
export const isUnreadable = (error) => [400, 422].includes(error.status);

export function fileForm(file, fields = {}) {
  const form = new FormData();
  form.append("file", file);
  for (const [name, value] of Object.entries(fields)) {
    form.append(name, typeof value === "object" ? JSON.stringify(value) : value);
  }
  return form;
}

export async function upload(file, fields) {
  const dataset = await post("/datasets", fileForm(file, fields));
  uploadedFiles.set(dataset.id, file);
  return dataset;
}
