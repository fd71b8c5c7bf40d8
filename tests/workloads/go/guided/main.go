package main

import "guided/hot"

func main() {
	println(hot.Work(1))
}
