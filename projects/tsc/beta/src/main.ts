import { value } from "../../alpha/src/value";

export const greeting: string = `hello ${value}`;
