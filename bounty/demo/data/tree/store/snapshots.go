package store

func (s *Store) SnapshotByID(ctx context.Context, id string) (*Snapshot, error) {
	return s.one(ctx, "SELECT * FROM snapshots WHERE id = $1", id)
}

func (s *Store) SnapshotForTeam(ctx context.Context, teamID, id string) (*Snapshot, error) {
	return s.one(ctx, "SELECT * FROM snapshots WHERE team_id = $1 AND id = $2", teamID, id)
}

func (s *Store) ListSnapshots(ctx context.Context, teamID, sortKey string) ([]*Snapshot, error) {
	column, known := sortColumns[sortKey]
	if !known {
		return nil, ErrUnknownSortKey
	}
	return s.all(ctx, "SELECT * FROM snapshots WHERE team_id = $1 ORDER BY "+column, teamID)
}
