// Ask for a picture, draw it, and only then ask for the next: a slow page skips frames, and is never late.
export function watch({ canvases, wish = () => ({}), onState = () => {}, onEnd = () => {} }) {
  const socket = new WebSocket(new URL("stream", location.href).href.replace(/^http/, "ws"));
  const ask = () => socket.send(JSON.stringify(wish()));
  let sizes = [];

  socket.onopen = ask;
  socket.onmessage = async ({ data }) => {
    if (typeof data === "string") {
      const state = JSON.parse(data);
      sizes = state.sizes;
      onState(state);
      if (state.error) ask();
      return;
    }
    let end = 0;
    const pictures = await Promise.all(sizes.map((size) => createImageBitmap(data.slice(end, (end += size)))));
    pictures.forEach((picture, index) => draw(canvases[index], picture));
    document.hidden && canvases.length > 1 ? setTimeout(ask, 1000) : ask();
  };
  socket.onclose = () => {
    for (const canvas of canvases) canvas.getContext("2d").reset();
    onEnd();
    setTimeout(() => watch({ canvases, wish, onState, onEnd }), 1000);
  };
}

function draw(canvas, picture) {
  if (canvas.width !== picture.width || canvas.height !== picture.height) {
    canvas.width = picture.width;
    canvas.height = picture.height;
  }
  canvas.getContext("2d").drawImage(picture, 0, 0);
  picture.close();
}
