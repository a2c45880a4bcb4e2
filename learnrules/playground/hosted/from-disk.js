// A browser runs no module of a page that was opened as a file, so say what to do instead.

if (location.protocol === "file:") {
  document.body.textContent =
    "This page needs a web server. In its folder, run: python -m http.server --bind 127.0.0.1";
}
