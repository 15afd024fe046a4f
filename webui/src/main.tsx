import { render } from "preact";

render(<h1>trainstop</h1>, document.body);
