package agentlink

func (c *Conn) readFrame() ([]byte, error) {
	var length uint32
	if err := binary.Read(c.reader, binary.BigEndian, &length); err != nil {
		return nil, err
	}
	frame := make([]byte, length)
	_, err := io.ReadFull(c.reader, frame)
	return frame, err
}
