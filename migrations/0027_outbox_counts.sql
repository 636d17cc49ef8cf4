-- Tables of src/webhooks. Counting a full outbox for each event would hold the event loop.
ALTER TABLE webhooks ADD COLUMN pending INTEGER NOT NULL DEFAULT 0;
UPDATE webhooks SET pending = (SELECT count(*) FROM webhook_deliveries WHERE webhook = webhooks.key);

CREATE TRIGGER webhook_delivery_added AFTER INSERT ON webhook_deliveries BEGIN
  UPDATE webhooks SET pending = pending + 1 WHERE key = new.webhook;
END;
CREATE TRIGGER webhook_delivery_removed AFTER DELETE ON webhook_deliveries BEGIN
  UPDATE webhooks SET pending = pending - 1 WHERE key = old.webhook;
END;
