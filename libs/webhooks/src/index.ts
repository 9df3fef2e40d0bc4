export { deliverWebhooks } from './courier.js';
export { Webhooks } from './webhooks.js';
