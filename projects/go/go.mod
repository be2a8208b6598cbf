module example.com/beta

go 1.24

require example.com/alpha v0.0.0

replace example.com/alpha => ./alpha
