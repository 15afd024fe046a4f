import "./Brand.css";

export function Brand() {
  return (
    <span class="brand">
      <img src="icon.svg" alt="" width="20" height="20" />
      <span>trainstop</span>
    </span>
  );
}
