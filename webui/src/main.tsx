import "./styles/tokens.css";
import "./styles/base.css";
import { render } from "preact";
import { App } from "./components/App";

render(<App />, document.body);
