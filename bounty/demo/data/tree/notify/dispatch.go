package notify

func deliverEvent(ctx context.Context, sub Subscriber, event Event) (*Delivery, error) {
	if err := netguard.CheckPublic(sub.URL); err != nil {
		return nil, err
	}
	client := &http.Client{Timeout: deliveryTimeout}
	return record(client.Do(event.Request(ctx, sub)))
}
