module guided

go 1.19
