export const readModelRoutes = {};
