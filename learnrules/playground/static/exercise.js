// The Exercise view.

export function open() {
  document.body.ariaBusy = "false";
}
