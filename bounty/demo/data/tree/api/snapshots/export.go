package snapshots

// Export answers with a link from which a snapshot's image can be downloaded.
func (h *Handler) Export(w http.ResponseWriter, r *http.Request) {
	snapshot, err := h.resolveSnapshotForExport(r.Context(), r.PathValue("id"))
	if err != nil {
		respond.Error(w, err)
		return
	}
	respond.JSON(w, blob.Presign(snapshot.ImageKey))
}

func (h *Handler) resolveSnapshotForExport(ctx context.Context, id string) (*Snapshot, error) {
	return h.store.SnapshotByID(ctx, id)
}
