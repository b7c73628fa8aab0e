// Swagger UI fills a form's optional boxes with placeholders and sends them, unless an example
// says otherwise.
function emptyForms(spec) {
  const operations = Object.values(spec.paths).flatMap(Object.values);
  for (const operation of operations) {
    const form = operation.requestBody?.content["multipart/form-data"];
    for (const field of Object.values(form?.schema.properties ?? {})) {
      field.examples = [field.type === "array" ? [] : ""];
    }
  }
}

function followColourScheme() {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
  dark.addEventListener("change", apply);
  apply();
}

async function start() {
  const spec = await (await fetch("openapi.json")).json();
  emptyForms(spec);
  // Only the browser is sure to know the path under which a proxy offers the service.
  spec.servers = [{ url: new URL(".", location.href).href.slice(0, -1) }];
  // No validator: it would send the document's address to another host.
  SwaggerUIBundle({ spec, dom_id: "#swagger-ui", validatorUrl: null });
}

followColourScheme();
start();
