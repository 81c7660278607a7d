import { render } from "preact";
import { App } from "./app.js";

// The browser asks for the icon again after each navigation, when its relative address would lead elsewhere.
const icon = document.querySelector<HTMLLinkElement>('link[rel="icon"]');
icon?.setAttribute("href", icon.href);

render(<App />, document.body);
