/** Nothing imports this, so the project still builds without it. */
export const extra: number = 1;
