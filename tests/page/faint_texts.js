// The texts and placeholders whose contrast is under WCAG's 4.5 to 1.
() => {
  const canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });

  function luminance(layers) {
    for (const [colour, opacity] of layers) {
      Object.assign(canvas, { fillStyle: colour, globalAlpha: opacity }).fillRect(0, 0, 1, 1);
    }
    const linear = (v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) => linear(v / 255));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  }

  const grounds = (element) =>
    element ? [...grounds(element.parentElement), [getComputedStyle(element).backgroundColor, 1]] : [];

  function isFaint(element) {
    const { color, opacity } = getComputedStyle(element, element.placeholder && "::placeholder");
    const ground = luminance(grounds(element)) + 0.05;
    const text = luminance([...grounds(element), [color, opacity]]) + 0.05;
    return Math.max(ground / text, text / ground) < 4.5;
  }

  const textOf = (element) =>
    element.placeholder || [...element.childNodes].map((node) => node.data ?? "").join("").trim();

  return [...document.querySelectorAll("#app :not(:disabled, option, svg *)")]
    .filter((element) => textOf(element) && isFaint(element))
    .map(textOf);
}
