package transfer

func unpackGuestArchive(stream io.Reader, stageDir string) error {
	archive := tar.NewReader(stream)
	for {
		hdr, err := archive.Next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		if hdr.Typeflag != tar.TypeReg {
			continue
		}
		dst := filepath.Join(stageDir, hdr.Name)
		if err := writeEntry(dst, archive); err != nil {
			return err
		}
	}
}
