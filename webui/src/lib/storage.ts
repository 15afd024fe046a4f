// localStorage, which belongs to this origin and port alone. Browsers may refuse it; the page then only forgets.

export function recall(key: string): string | null {
  try {
    return localStorage.getItem(`trainstop.${key}`);
  } catch {
    return null;
  }
}

export function remember(key: string, value: string): void {
  try {
    localStorage.setItem(`trainstop.${key}`, value);
  } catch {
    // Full or forbidden.
  }
}
