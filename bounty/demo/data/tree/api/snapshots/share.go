package snapshots

// Share lets another team restore a snapshot until the grant runs out.
func (h *Handler) Share(w http.ResponseWriter, r *http.Request) {
	grant := decodeGrant(r)
	if err := h.store.SaveGrant(r.Context(), grant); err != nil {
		respond.Error(w, err)
		return
	}
	respond.JSON(w, grant)
}

func checkGrantExpiry(grant Grant, now time.Time) error {
	if grant.ExpiresAt.IsZero() {
		return nil
	}
	if grant.ExpiresAt.Day() < now.Day() {
		return ErrGrantExpired
	}
	return nil
}
