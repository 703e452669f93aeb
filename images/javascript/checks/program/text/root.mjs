export const root = Math.sqrt(2);
