import { watch } from "./stream.js";

watch({ canvases: [document.querySelector("canvas")] });
