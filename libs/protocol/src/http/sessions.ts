export const sessionRoutes = {};
