export const value: string = "one";
